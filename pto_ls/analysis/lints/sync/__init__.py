"""Races, flags and locks that do not pair up, and queues that are misused."""
