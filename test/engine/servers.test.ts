test.skipIf(process.platform === 'win32')('a started server is stopped when railgauge is killed outright', async () => {
  const [arm] = await stacks('a');
  const cwd = scenarioFolder(
    { arms: [{ ...arm, stop: 'echo stop a >> diary' }], load: { rate: 10, passes: 20 } },
    files,
  );
  const { child, output } = start(['run', 'scenario.json'], { cwd });
  await vi.waitFor(() => expect(output.stderr).toContain('Plan:'), { timeout: 60_000 });
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(diaryOf(cwd)).toEqual(['up a', 'stop a', 'down a']), { timeout: 20_000 });
});
