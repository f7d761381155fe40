include { BUNHILL_STEP as BUNHILL_BATCH_UNCONFOUND } from '../step'
