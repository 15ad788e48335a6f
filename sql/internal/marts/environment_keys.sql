-- Question: what is each environment's key in the marts?
-- Keys are made from names, since the ledger's own ids depend on the order of loading. JSON keeps the parts apart.
create view _ledger.environment_keys as
select environment_id, project, environment, md5(json_array(project, environment)::varchar) as environment_key
from _ledger.environments;
