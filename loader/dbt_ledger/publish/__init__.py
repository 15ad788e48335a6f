"""Write answers for others to read: exports, the Superset dashboard and the HTML report."""
