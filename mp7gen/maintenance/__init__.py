"""Store maintenance: `status` lists what needs attention, and `remove` withdraws a video."""
