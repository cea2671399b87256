"""What LMSs and spreadsheets send: bytes in, records out."""
