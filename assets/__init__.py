"""What is built, one subpackage a stage, with the settings and the warehouse."""
