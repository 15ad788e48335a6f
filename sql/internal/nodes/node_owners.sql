-- Question: who owns each node, removed ones too?
-- One row per known node. A removed one gets its owner by the rule of current_definitions, from what was last known.
create view _ledger.node_owners as
with known as (
    select
        known_nodes.*,
        definitions.tested_node_id,
        definitions.group_name,
        definitions.owner,
        definitions.owner_emails
    from _ledger.known_nodes
    left join _ledger.definitions using (definition_id)
),

owned as (
    select
        known.environment_id,
        known.node_id,
        known.definition_id,
        known.first_seen_at,
        known.last_seen_at,
        currents.node_id is not null as is_current,
        case when is_current then currents.group_name else coalesce(known.group_name, tested.group_name) end as group_name,
        case when is_current then currents.owner else coalesce(known.owner, tested.owner, known_groups.owner) end as owner,
        case
            when is_current then currents.owner_emails
            when coalesce(known.owner, tested.owner) is null then known_groups.owner_emails
            else known.owner_emails
        end as owner_emails
    from known
    left join _ledger.current_definitions as currents
        on currents.environment_id = known.environment_id and currents.node_id = known.node_id
    left join known as tested
        on tested.environment_id = known.environment_id and tested.node_id = known.tested_node_id
    left join _ledger.known_groups
        on known_groups.environment_id = known.environment_id
        and known_groups.group_name = coalesce(known.group_name, tested.group_name)
)

-- Having no owner has a key too, so that an inner join loses no node.
select *, md5(json_array(owner)::varchar) as owner_key
from owned;
