"""`query`: XQuery and XSLT over a store, with Saxon."""
