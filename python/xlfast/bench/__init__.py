"""What `xlfast-bench` runs: each case times xlfast beside the installed peers, and checks its answers."""
