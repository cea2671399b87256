"""LTI 1.3: launches from an LMS, its class lists, and scores for its gradebook."""
