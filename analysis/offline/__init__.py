"""Offline evaluation: recommenders against held-out ratings, before any tester is paid."""
