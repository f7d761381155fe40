include { BUNHILL_STEP as BUNHILL_NORMALIZE } from '../step'
