"""`xlfast-bench all`: every command and public function, on generated inputs, beside its peers."""
