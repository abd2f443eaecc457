"""Federated training of a beam selector on Flower. See docs/guides/federation.md."""
