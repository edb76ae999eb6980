"""Simulated shops: what the shipped weights are trained on, and what the demo forecasts."""

from model_lib.simulator.shops import Market, Simulation, random_market, simulate

__all__ = ["Market", "Simulation", "random_market", "simulate"]
