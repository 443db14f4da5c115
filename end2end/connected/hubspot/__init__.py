"""A stand-in for a HubSpot portal, written from its public SDK and documentation."""
