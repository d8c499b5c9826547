import {
  Autocomplete, Button, Checkbox, Dialog, DialogActions, DialogTitle, FormControlLabel, MenuItem, Radio, RadioGroup, Slider, Stack, Switch,
  Tab, Tabs, TextField,
} from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { app, saves } from "./page.js";

const cities = ["Bergen", "Berlin", "Kraków", "Lisbon", "Oslo", "東京"];
let latest;

function Order() {
  const [order, setOrder] = useState({
    name: "Nobody", size: "s", toppings: [], city: null, gift: false, news: true, pay: "card", tip: 10, tab: 0, terms: false,
  });
  const [asking, setAsking] = useState(false);
  const set = (change) => setOrder((before) => ({ ...before, ...change }));
  latest = order;
  return (
    <Stack spacing={1.5} sx={{ width: 420 }}>
      <Tabs value={order.tab} onChange={(_, tab) => set({ tab })}>
        <Tab label="Delivery" />
        <Tab label="Pick-up" />
      </Tabs>
      <TextField label="Name" value={order.name} onChange={(event) => set({ name: event.target.value })} />
      <TextField select label="Size" value={order.size} onChange={(event) => set({ size: event.target.value })}>
        <MenuItem value="s">Small</MenuItem>
        <MenuItem value="l">Large</MenuItem>
        <MenuItem value="xl">Extra large</MenuItem>
      </TextField>
      <TextField
        select label="Toppings" slotProps={{ select: { multiple: true } }} value={order.toppings}
        onChange={(event) => set({ toppings: event.target.value })}
      >
        {["Basil", "Olives", "Onion"].map((name) => <MenuItem key={name} value={name}>{name}</MenuItem>)}
      </TextField>
      <Autocomplete
        options={cities} value={order.city} onChange={(_, city) => set({ city })}
        renderInput={(params) => <TextField {...params} label="City" />}
      />
      <FormControlLabel label="Gift wrap" control={<Checkbox checked={order.gift} onChange={(_, gift) => set({ gift })} />} />
      <FormControlLabel label="Newsletter" control={<Switch checked={order.news} onChange={(_, news) => set({ news })} />} />
      <RadioGroup row value={order.pay} onChange={(_, pay) => set({ pay })}>
        <FormControlLabel label="Card" value="card" control={<Radio />} />
        <FormControlLabel label="Invoice" value="invoice" control={<Radio />} />
      </RadioGroup>
      <Slider aria-label="Tip" step={5} value={order.tip} onChange={(_, tip) => set({ tip })} />
      <Button onClick={() => setAsking(true)}>Read terms</Button>
      <Dialog open={asking} onClose={() => setAsking(false)}>
        <DialogTitle>Accept the terms?</DialogTitle>
        <DialogActions>
          <Button onClick={() => { set({ terms: true }); setAsking(false); }}>Accept</Button>
        </DialogActions>
      </Dialog>
    </Stack>
  );
}

createRoot(app).render(<Order />);
saves(() => latest);
