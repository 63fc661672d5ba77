"""From documents to columns of terms."""
