-- Question: how is a time worded?
create function _ledger.minute(moment) as
strftime(moment, '%Y-%m-%d %H:%M');
