"""Machine checks for constructive transformer proofs."""
