"""Federated training of a beam selector across machines, on Flower. See docs/federation.md."""
