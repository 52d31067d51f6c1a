"""CUDA's versions and toolkits, for the text and the fixes of rules."""
