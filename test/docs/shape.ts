export const missingFrom = (shown: string, real: string): string[] => [];
