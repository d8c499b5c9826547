import { useState, version } from "react";
import { AddButton } from "./AddButton.tsx";

export function Shop() {
  const [count, setCount] = useState(0);
  return (
    <main>
      <h1>React {version}</h1>
      <AddButton item={{ name: "Kettle", price: 25 }} count={count} onAdd={() => setCount(count + 1)} />
    </main>
  );
}
