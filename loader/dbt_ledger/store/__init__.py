"""Open the ledger, keep its schema current, write rows and settle. It reads no artifact."""
