// A dropdown of our own making. Its ARIA roles serve screen readers and agents alike.

type Props = { id: string; labelledBy: string; value: string; options: string[]; onChange(value: string): void };

export function Dropdown({ id, labelledBy, value, options, onChange }: Props) {
  const { CaretDown, Check } = PhosphorIcons;
  const [open, setOpen] = useState(false);

  function onKeyDown(event: React.KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    if (!step) return;
    event.preventDefault();
    onChange(options[options.indexOf(value) + step] ?? value);
  }

  return (
    <div className="relative">
      <button
        id={id} type="button" role="combobox" aria-labelledby={labelledBy} aria-expanded={open} aria-controls={`${id}-list`}
        onClick={() => setOpen(!open)} onBlur={() => setOpen(false)} onKeyDown={onKeyDown}
        className="flex h-10 w-full items-center justify-between rounded-lg border border-zinc-700 bg-zinc-950 px-3 outline-indigo-400 focus-visible:outline-2"
      >
        {value} <CaretDown size={14} aria-hidden />
      </button>
      {open && (
        <ul id={`${id}-list`} role="listbox" aria-labelledby={labelledBy}
          className="absolute z-10 mt-1 w-full rounded-lg border border-zinc-700 bg-zinc-900 p-1 shadow-xl">
          {options.map((option) => (
            <li
              key={option} role="option" aria-selected={option === value}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => { onChange(option); setOpen(false); }}
              className="flex cursor-pointer items-center justify-between rounded-md px-2 py-1.5 hover:bg-zinc-800"
            >
              {option} {option === value && <Check size={14} aria-hidden />}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
