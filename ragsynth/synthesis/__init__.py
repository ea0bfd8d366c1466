"""From passages to candidate questions."""
