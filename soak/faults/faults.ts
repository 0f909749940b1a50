import { CLOCK_FAULTS } from "./clock.ts";
import { DISK_FAULTS } from "./disk.ts";
import type { Fault } from "./fault.ts";
import { GIT_FAULTS } from "./git.ts";
import { SIGNAL_FAULTS } from "./signals.ts";

export const FAULTS: Fault[] = [...SIGNAL_FAULTS, ...DISK_FAULTS, ...GIT_FAULTS, ...CLOCK_FAULTS];
