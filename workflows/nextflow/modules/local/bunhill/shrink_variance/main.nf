include { BUNHILL_STEP as BUNHILL_SHRINK_VARIANCE } from '../step'
