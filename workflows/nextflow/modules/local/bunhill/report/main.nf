include { BUNHILL_STEP as BUNHILL_REPORT } from '../step'
