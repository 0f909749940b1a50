declare module "fs-native-extensions" {
  export function tryLock(fd: number, options?: { shared?: boolean }): boolean;
  export function listAttrsSync(fd: number): string[];
  export function unlock(fd: number): void;
}
