"""Warms a plate at one point, and lets the heat spread."""

import heat
import numpy as np

t = np.zeros((200, 300))
heater = np.zeros_like(t)
heater[100, 150] = 1.0

heat.diffuse(t, 0.2, 50, source=heater)
heat.diffuse(t, 0.2, 40)
total, peak = heat.summary(t)
print(f"total {total:.6f}, peak {peak:.12f}")

try:
    heat.diffuse(t, 0.2, 1, t)
except ValueError as error:
    print(error)
