-- Question: how is a number of seconds worded?
create function _ledger.duration(seconds) as
case
    when seconds >= 172800 then format('{:,.1f} days', seconds::double / 86400)
    when seconds >= 5400 then format('{:.1f} h', seconds::double / 3600)
    when seconds >= 90 then format('{:.1f} min', seconds::double / 60)
    else format('{:.1f} s', seconds::double)
end;
