include { BUNHILL_STEP as BUNHILL_CONTRAST } from '../step'
