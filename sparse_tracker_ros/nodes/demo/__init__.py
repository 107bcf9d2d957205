"""What `scripts/demo` runs: the package's nodes on a private network, and one that watches them."""
