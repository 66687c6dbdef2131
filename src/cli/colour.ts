import chalk, { chalkStderr } from 'chalk';

// chalk 5 does not read NO_COLOR.
if (process.env.NO_COLOR) {
  chalk.level = 0;
  chalkStderr.level = 0;
}
