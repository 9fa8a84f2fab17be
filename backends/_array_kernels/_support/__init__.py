"""What several families share. No op is registered here."""
