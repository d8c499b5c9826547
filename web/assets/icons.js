// Outlines on a grid of 24.

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z";

export const ICONS = {
  again: "M4 5v5h5M4.5 10A8 8 0 1 1 5 16",
  alert: `${RING}M12 8v5M12 16.2v.1`,
  back: "M19 12H5M11 6l-6 6 6 6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9ZM5 15H4V4h11v1",
  file: "M6 3h8l5 5v13H6ZM14 3v5h5",
  forward: "M5 12h14M13 6l6 6-6 6",
  globe: `${RING}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM11.3 12.3 20 4M16.5 7.5l3 3",
  link: "M10 14l4-4M11 6.5 13 4.5a4.5 4.5 0 0 1 6.5 6.5l-2 2M13 17.5l-2 2A4.5 4.5 0 0 1 4.5 13l2-2",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  out: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM4.5 20.5c1-6.5 14-6.5 15 0",
  picture: "M3.5 5h17v14h-17ZM3.5 16l5-5 5 5 3-2.5 4 3.5M15.5 9h.1",
  play: "M7 4.5v15L19 12Z",
  plus: "M12 5v14M5 12h14",
  pointer: "M5 4l5.5 16 2.7-6.8L20 10.5Z",
  reload: "M20 5v5h-5M19.5 10A8 8 0 1 0 19 16",
  robot: "M5 9h14v11H5ZM12 9V5M12 4.5v.1M9.5 13.5v1.5M14.5 13.5v1.5M2 13v3M22 13v3",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M6.5 6.5h11v11h-11Z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
};
