"""A seeded simulation of an ISP's months, through the real server, worker and FreeRADIUS."""
