"""The researcher's side of recruitment: quotas, invitations and payment."""
