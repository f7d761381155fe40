include { BUNHILL_STEP as BUNHILL_THRESHOLD } from '../step'
