"""The places that artifacts come from. Each yields folders of unread files for the load loop."""
