"""Run work on other threads, in other processes, and on other machines."""
