"""Best responses that are learned."""
