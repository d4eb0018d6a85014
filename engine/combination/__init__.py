"""Voting, ROVER, confusion networks and learned combination. Nothing here needs compiling."""
