"""Support vector classification and regression."""
