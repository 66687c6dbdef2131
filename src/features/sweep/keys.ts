import * as z from 'zod';
import { declareRivals, oneOrDistinct } from '../../scenario/load.js';

const MOST = 10_000;
const error = 'needs a whole number of calls in flight, from 1 to 10,000, or a list of them';

export const inFlightSchema = oneOrDistinct(z.int({ error }).min(1, { error }).max(MOST, { error }), error).describe(
  'In place of rate: the mean number of calls in flight, whose rate a pilot finds; a list gives a cell for each',
);

declareRivals('rate', 'inFlight');
