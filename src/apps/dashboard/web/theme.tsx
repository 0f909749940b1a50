import { Monitor, Moon, Sun } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";

const THEMES = ["system", "light", "dark"] as const;
type Theme = (typeof THEMES)[number];

const KEY = "deskmoot-theme";

function storedTheme(): Theme {
  return THEMES.find((theme) => theme === localStorage.getItem(KEY)) ?? "system";
}

function chooseTheme(theme: Theme): void {
  localStorage.setItem(KEY, theme);
  applyTheme();
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

const LOOKS = {
  system: { Icon: Monitor, label: "System theme" },
  light: { Icon: Sun, label: "Light theme" },
  dark: { Icon: Moon, label: "Dark theme" },
};

export function ThemeSwitch() {
  const [current, setCurrent] = useState(storedTheme);

  useEffect(() => {
    const followOtherTab = (): void => {
      applyTheme();
      setCurrent(storedTheme());
    };
    addEventListener("storage", followOtherTab);
    return () => removeEventListener("storage", followOtherTab);
  }, []);

  function choose(theme: Theme): void {
    chooseTheme(theme);
    setCurrent(theme);
  }

  return (
    <div class="theme-switch">
      {THEMES.map((theme) => {
        const { Icon, label } = LOOKS[theme];
        return (
          <button
            key={theme}
            type="button"
            title={label}
            aria-label={label}
            aria-pressed={theme === current}
            onClick={() => choose(theme)}
          >
            <Icon size={14} />
          </button>
        );
      })}
    </div>
  );
}
