import { memo } from "react";

interface Props {
  item: { name: string; price: number };
  count: number;
  onAdd(): void;
}

export const AddButton = memo(function AddButton({ item, count, onAdd }: Props) {
  return (
    <button onClick={onAdd}>
      Add {item.name} ({count})
    </button>
  );
});
