"""Read PBCore, EBUCore and Dublin Core records for `ingest --metadata`, and match them to stored videos."""
