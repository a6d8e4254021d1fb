"""As-of features: what each row could see at its own instant."""
