"""Dosages straight from material properties and a target strength, as past designs had them."""
