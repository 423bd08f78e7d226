"""The views and actions with which staff manage a store. A read-only server has none of them."""
